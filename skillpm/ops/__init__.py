"""One module for each verb: gather, plan, apply, and return a result."""
