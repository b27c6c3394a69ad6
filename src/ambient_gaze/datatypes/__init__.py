"""What passes from one stage to another."""
