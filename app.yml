# The GitHub App manifest: the one list of events and permissions.
# Registration and the sandbox GitHub both read it.
name: reaudit
description: Says what Claude Code, Codex, Copilot, Gemini CLI and OpenCode will do with a change to an agent or skill.
# GitHub requires a home page. Registration replaces this with the server's public URL.
url: https://reaudit.example
public: false

default_permissions:
  checks: write
  pull_requests: write # reviews, replies and reactions
  contents: read # never write: the App pushes nothing
  issues: read # GitHub sends comments on a pull request as issue events
  merge_queues: read
  metadata: read

default_events:
  - pull_request
  - pull_request_review_comment
  - issue_comment
  - check_run
  - check_suite
  - merge_group
