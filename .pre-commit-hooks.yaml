- id: reaudit
  name: reaudit
  description: Say what Claude Code, Codex, Copilot, Gemini CLI and OpenCode will do with your agents and skills.
  entry: reaudit check --no-user
  language: python
  # A verdict depends on a file's neighbours, and deleting a file can break another.
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
