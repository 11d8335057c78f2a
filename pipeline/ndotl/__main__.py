"""The `ndotl` program."""

import gc

lazy from ndotl.tools.cli import main


def run() -> None:
    # Imports create many long-lived objects and little garbage, so collecting during start-up is wasted time.
    gc.set_threshold(200_000)
    try:
        main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
