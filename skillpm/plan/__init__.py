"""Pure decisions: how versions merge and what each copy of a skill should become."""
