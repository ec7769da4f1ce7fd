"""Takes arrays and draw lists, and knows no entity. The only importer of moderngl."""
