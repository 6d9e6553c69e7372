"""The commands, in a file for each command or group of them."""
