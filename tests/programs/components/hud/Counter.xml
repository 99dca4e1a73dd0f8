<div><p>{label}: {count}</p><minimap/></div>
