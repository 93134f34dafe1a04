"""What every command that changes a skill shares. `docs/architecture.md` defines its words."""
