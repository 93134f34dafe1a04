# Neither takes file names: pre-commit leaves deleted files out, and a deletion can fail both checks.
- id: skillpm-verify
  name: skillpm verify
  description: Check that the project's skills match skillpm.lock.
  entry: skillpm verify -p
  language: python
  always_run: true
  pass_filenames: false

- id: skillpm-lint
  name: skillpm lint
  description: Find what would make a host drop or misread a skill.
  entry: skillpm lint
  language: python
  always_run: true
  pass_filenames: false
