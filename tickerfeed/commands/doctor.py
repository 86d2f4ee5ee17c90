"""`tickerfeed doctor`."""

import typer


def doctor() -> None:
    """Check the settings, the brokers, the topics, Redis and the model, and say how to fix what is wrong."""
    from tickerfeed.checkup import check_everything
    from tickerfeed.settings import load_settings

    failed = False
    for finding in check_everything(load_settings()):
        print(f"{finding.verdict:<8} {finding.subject:<9} {finding.text}", flush=True)
        failed |= finding.verdict == "FAILED"
    raise typer.Exit(1 if failed else 0)
