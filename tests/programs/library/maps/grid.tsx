<?xml version="1.0" encoding="UTF-8"?>
<tileset name="grid" tilewidth="2" tileheight="2" tilecount="6">
 <image source="../assets/grid.png" width="6" height="4"/>
 <tile id="4"><objectgroup><object id="1" x="0" y="0" width="2" height="1"/></objectgroup></tile>
 <tile id="2"><properties><property name="oneway" type="bool" value="true"/></properties></tile>
 <tile id="3">
  <properties><property name="trigger" type="bool" value="true"/></properties>
  <animation><frame tileid="3" duration="100"/><frame tileid="5" duration="50"/></animation>
 </tile>
</tileset>
