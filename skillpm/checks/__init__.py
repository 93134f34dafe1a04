"""What can be wrong with a skill: lint rules, the specification, and the audit."""
