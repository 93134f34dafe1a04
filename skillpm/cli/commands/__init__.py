"""One module for each command, named after it. Each has an `app`, which `cli/app.py` loads when the command runs."""
