"""What neural taggers and generators share."""
