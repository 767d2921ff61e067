"""How to speak of a film's people. Any table whose items have these columns is spoken of so."""

from igpl_engine.core.columns import CAST, DIRECTORS, WRITERS

CREDITS = {DIRECTORS: "directed by", WRITERS: "written by", CAST: "with"}
NAMELESS_CREDITS = {DIRECTORS: "the same director as", WRITERS: "the same writer as", CAST: "an actor of"}
