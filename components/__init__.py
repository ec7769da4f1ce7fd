"""What entities carry: checked data, with no GL in it."""
