"""Questions about many pairs at once: `audit`, `compare`, `discover` and `ask`."""
