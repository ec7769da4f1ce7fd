"""Animation without GL: playing clips, and the poses that skins and morphs come to."""
