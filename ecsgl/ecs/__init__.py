"""What components are made of: columns, tracked assets, their parts and their schema."""
