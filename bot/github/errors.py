"""What a request can end in, named for what the caller should do about it."""


class GitHubError(Exception):
    """The text is a message in the sense of `rules.model.words`. It never holds a token."""


class RequestRefused(GitHubError):
    """GitHub understood and said no. Asking again will not help."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class NotVisible(RequestRefused):
    """GitHub does not show this. It may do so shortly, as an event can come before its commit."""


class DiffTooSlow(RequestRefused):
    """GitHub gave up on making a diff."""


class Unavailable(GitHubError):
    """No usable answer came, retries included. Later, one may."""


class RateLimited(GitHubError):
    """The wait is too long to sit out inside a job."""

    def __init__(self, seconds: float, limit: str = "GitHub's rate limit") -> None:
        super().__init__(f"{limit} is used up for {seconds:.0f} seconds")
        self.seconds = seconds
