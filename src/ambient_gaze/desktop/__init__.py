"""The person's desktop: its monitors and mouse, and the windows that we show on it."""
