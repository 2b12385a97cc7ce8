"""Checks each model and way of asking once for the whole study, before any session starts."""

from llm_bots.calls.budget import OverBudget
from llm_bots.errors import LabError, SettingError
from llm_bots.providers import Models, Options, Usage
from llm_bots.seating import preflight
from llm_bots.settings.shared import Asking
from llm_lab.study.calls.buying import over_budget
from llm_lab.study.design.plan import StudyPlan
from llm_lab.study.ledger import Ledger


async def check_models(
    plan: StudyPlan,
    cells: set[str],
    tried: set[str],
    models: Models,
    ledger: Ledger,
    cap_usd: float | None,
) -> None:
    """Checks the named `cells`. Those in `tried` have been played, and need no trial."""
    ways, known = _ways(plan, cells), _ways(plan, tried)
    try:
        # All that is free comes before the first trial call.
        for (model, options), (name, _) in ways.items():  # noqa: B007 - for the message
            await models.check(model, options)
            if cap_usd is not None and models.cost_usd(model, Usage(1, 1)) is None:
                raise LabError(
                    f"The price of {model} is unknown, so no budget can hold. "
                    "Give its prices in llm_profiles.toml, or run without a budget."
                )
        caller = ledger.caller(models, cap_usd)
        for (model, options), (name, asking) in ways.items():  # noqa: B007
            is_known = (model, options) in known or ledger.has_tried(model, options.as_json())
            if not is_known and (request := preflight.trial_of(models, model, asking)):
                await preflight.try_out(caller, ledger, model, request, asking)
    except OverBudget:
        raise over_budget(cap_usd) from None
    except SettingError as error:
        raise LabError(f"In the cell {name}: {error}") from None


def _ways(plan: StudyPlan, cells: set[str]) -> dict[tuple[str, Options], tuple[str, Asking]]:
    ways: dict[tuple[str, Options], tuple[str, Asking]] = {}
    for name, cell in reversed(plan.cells.items()):
        if name in cells:
            asking = Asking.from_config(cell.sample.config)
            ways |= {(model, asking.options): (name, asking) for model in cell.called_models}
    return ways
