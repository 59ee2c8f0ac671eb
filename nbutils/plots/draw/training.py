"""The loss, the update and the loop."""
