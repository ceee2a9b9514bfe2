"""From one operator call to steps: kernel choice, transforms and `commit`."""
