<?xml version="1.0" encoding="UTF-8"?>
<objecttypes><objecttype name="Crate"><property name="hp" type="int" default="3"/></objecttype></objecttypes>
