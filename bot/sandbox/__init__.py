"""A strict stand-in for GitHub on loopback, for the demo and the tests.

An action takes effect at once and sends its webhook in the background. A file's value is text,
bytes, a `Script`, a `Symlink`, a `Submodule`, or None to delete it. These names are public:

- `Sandbox`: `create_repo`, `import_repo`, `install`, `suspend`, `uninstall`, `expire_tokens`,
  `wait_for`, `delivered`, `clock.advance`, `limits`, `faults.add`, `requests`, `refusals`,
  `deliveries`, `meters` and `fired`.
- Its `webhooks`: `hold`, `release`, `burst`, `drop`, `redeliver`, `copies`, `padding` and `muted`.
- A repository: `commit`, `create_branch`, `open_pr`, `fork`, `hide`, `collaborators`, `read`,
  `files`, `branches` and `check_runs`.
- A pull request: `push`, `force_push`, `rebase`, `update_branch`, `rename`, `retarget`,
  `delete_fork`, `ready_for_review`, `close`, `reopen`, `enqueue`, `merge`, `head_sha`, `read`,
  `changes`, `can_merge` and `queued`.
- Its conversation: `comment`, `review_comment`, `reply`, `edit_comment`, `delete_comment`,
  `resolve`, `accept_suggestions`, `comments`, `reviews`, `threads` and `review_comments`.
- Its checks: `rerun`, `rerun_suite`, `press`, `wait_for_check`, `check` and `checks`.

Where GitHub is lenient or its behaviour unknown, the sandbox is strict. It refuses unknown keys,
routes and fields, a review's `position`, reading a fork, editing a person's comment, reopening a
check run, and applying a suggestion across a deleted line. Check runs and reactions count as
created content, and `Blob.text` loses a byte order mark. It serves one App, has no plain issues and
resolves only full commit ids. `rebase` squashes, and merges do not follow renames.
"""
