"""`python -m bot` is the `reaudit` command."""

from bot.cli.main import command

if __name__ == "__main__":
    command()
