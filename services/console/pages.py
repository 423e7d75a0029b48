"""The one page that the console runs in, and its files. It holds no case data."""

from flask import Blueprint, render_template

from services import vocabulary
from services.console.signing_in import offers_provider
from services.formats.suffixes import SUFFIXES
from services.reasoning.typed import DEFAULT_SCALE
from services.sentences import FOR_PEOPLE

blueprint = Blueprint(
    "pages",
    __name__,
    static_folder="static",
    static_url_path="/console/static",
    template_folder="templates",
)


@blueprint.get("/")
def home() -> str:
    words = {name: value for name, value in vars(vocabulary).items() if name.isupper()}
    more = {"SUFFIXES": SUFFIXES, "SCALE": list(DEFAULT_SCALE), "HAS_PROVIDER": offers_provider()}
    return render_template("console.html", facts=words | more | {"SENTENCES": FOR_PEOPLE})
