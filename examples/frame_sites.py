"""Lists the sites in frame code, from `fence dump --json` on standard input."""

import json
import sys
from typing import Any

dump: dict[str, Any] = json.load(sys.stdin)
ast, frames = dump["ast"], dump["frames"]
for site in frames["sites"]:
    func: int = site["func"]
    if frames["reach"][func] != "Outside":
        span = ast["bodies"][func]["code"][site["inst"]]["span"]
        place = f"{ast['files'][span['file']]['path']}:{span['line']}"
        print(place, ast["names"][ast["funcs"][func]["name"]], site["placement"])
