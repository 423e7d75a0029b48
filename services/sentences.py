"""Every sentence that has a code.

A pair has the words for programs, which may name fields, and then those for people, which never
do. `{name:kind}` is an argument; `messages.BY_ID` lists the kinds. Published assessments keep their
codes for good, so never remove a code or one of its arguments.
"""

Words = str | tuple[str, str]

_REMOVES = (
    "expected to remove {share:percent} of the remaining uncertainty about {hypotheses:nodes}"
)
_THRESHOLD = "its threshold of {threshold:exact} for {claim:claim}"
_NONE_GAINS = "is expected to remove more than {share:exact} of the remaining uncertainty"
_NONE_CROSSES = ", and no result could cross a threshold."
_ADVICE: dict[str, Words] = {
    "test-gains": f"{{test:node}} is {_REMOVES}.",
    "test-gains-beyond-ordered": (
        f"{{test:node}} is {_REMOVES}, beyond what the ordered tests will."
    ),
    "pair-gains": f"Together, {{first:node}} and {{second:node}} are {_REMOVES}.",
    "could-cross": f"A result of {{test:node}} could cross {_THRESHOLD}.",
    "needs-first": "It needs {test:node} first.",
    "rules-out": "Doing {test:node} rules out {tests:nodes}.",
    "held-back": "The limits hold back {tests:nodes}.",
    "held-back-or-awaited": "The limits, or a result still awaited, hold back {tests:nodes}.",
    "all-held-back": "The limits hold back every test worth doing: {tests:nodes}.",
    "all-held-back-or-awaited": (
        "The limits, or a result still awaited, hold back every test worth doing: {tests:nodes}."
    ),
    "none-open": "No test is open.",
    "certain": "Under this model, the state of {hypotheses:nodes} is certain.",
    "nearly-certain": (
        "The uncertainty left about {hypotheses:nodes} is under {least}, "
        "which is too little to compare tests by."
    ),
    "no-test-gains": f"No open test {_NONE_GAINS}.",
    "no-test-gains-or-crosses": f"No open test {_NONE_GAINS}{_NONE_CROSSES}",
    "no-pair-gains": f"No open test or pair of tests {_NONE_GAINS}.",
    "no-pair-gains-or-crosses": f"No open test or pair of tests {_NONE_GAINS}{_NONE_CROSSES}",
    "pairs-cut-short": "The search for pairs was cut short; a plan looks further.",
    "awaited": "Results are awaited for {tests:nodes}.",
    "past-threshold": f"The case is past {_THRESHOLD}; no single result could bring it back.",
    "out-of-reach": (
        f"The case cannot reach {_THRESHOLD}: no results of the remaining tests "
        "give more than {bound:percent}."
    ),
    "others-open": "Open tests could still tell about {hypotheses:nodes}.",
    "results-disagree": "The results for {nodes:nodes} disagree. Retract or correct one of them.",
    "impossible": (
        "Under this model, what was found for {nodes:nodes} is impossible. "
        "Retract or correct a finding, or revise the model."
    ),
    "impossible-together": (
        "Under this model, what was found for {nodes:nodes} is impossible together. "
        "Retract or correct a finding, or revise the model."
    ),
    "advice-is": "Its advice is to {action}.",
    "hypothesis-not-signed": "The hypothesis {node:node} has no positive state.",
    "test-not-signed": "{test:node} has no {sign} state.",
    "not-all-positive": "The open tests cannot all be positive.",
    "result-impossible": "{test:node} cannot be {state:state}.",
    "never-the-missing-item": (
        "{test:node} cannot be negative while the other open tests are positive."
    ),
}

_COUNTS = "Event {event:text} from {sender:person} still counts for {node:node}, but"
_FROM = "The result for {node:node} from {sender:person} still counts, but"
_OTHER = "{other_event:text} from {other_sender:person}"
_ATTENTION: dict[str, Words] = {
    "original-retracted": (
        f"{_COUNTS} corrects or repeats {_OTHER}, whose result has been retracted. "
        "Retract it, or confirm it with a correction that has `restore`.",
        f"{_FROM} it corrects or repeats one from {{other_sender:person}} that has been "
        "retracted. Retract it too, or confirm that it still counts.",
    ),
    "older-report": (
        f"{_COUNTS} replaced {_OTHER}, which is a later report. "
        "Import the right one with `restore`.",
        f"{_FROM} it replaced a later report. Correct it, or confirm that it still counts.",
    ),
    "counted-twice": (
        f"{_COUNTS} corrects the same likelihood as {_OTHER}, under another run, so they "
        "multiply. Retract one.",
        f"{_FROM} it corrects the same likelihood as one from {{other_sender:person}}, under "
        "another run, so they multiply. Retract one.",
    ),
    "several-exhibits": (
        "{node:node} has results for {count:amount} different exhibits, but a node is one test on "
        "one exhibit, so they are not weighed as separate facts. Correct the exhibit, retract "
        "one, or move to a model with a node for each."
    ),
    "left-behind": (
        "A move left behind what the case held about {nodes:nodes}, such as an order or a source's "
        "rates. Move it to the same revision, and say under `rename` what each became.",
        "A move left behind what the case held about {nodes:nodes}, such as an order or a source's "
        "reliability. Say what each became.",
    ),
    "more-to-settle": "There are {count:amount} things to settle in all.",
}

_NOTES: dict[str, Words] = {
    "prior-still-applies": "The case's own prior for {node:node} still applies.",
    "propositions-idle": "The case's propositions are about {node:node}, so they do not apply.",
    "withdrew-anothers": (
        "Event {event:text} is another principal's, so withdrawing it changed nothing.",
        "A reporter tried to withdraw someone else's result, which changed nothing.",
    ),
    "withdrew-no-finding": (
        "Event {event:text} is not a finding, so withdrawing it changed nothing.",
        "Something that is not a result was withdrawn, which changed nothing.",
    ),
    "no-links": "Indicator {node:node} has no links, so its forecast is even.",
    "rescaled": "{what:message} summed to {total} and was rescaled to 1.",
    "rescaled-rows": (
        "{what:message} summed to {total} and was rescaled to 1; "
        "so were {more:amount} more of its rows."
    ),
}

_RATIOS: dict[str, Words] = {
    "proposition": "{claims:either}",
    "long-proposition": "{claims:either} or any of {more:amount} more states",
    "ratio": (
        "The findings are {times} times as likely if {favoured:message} as if {other:message}: "
        "{verbal} for {favoured:message}."
    ),
    "even-ratio": (
        "The findings are {times} times as likely if {favoured:message} as if {other:message}: "
        "{verbal} for either."
    ),
    "ratio-lacking": (
        "There is no ratio: it was impossible, before any finding, that {one:message}."
    ),
    "one-excluded": "The findings are impossible if {one:message}, so there is no ratio.",
    "both-excluded": (
        "The findings are impossible if {one:message} and if {other:message}, so there is no ratio."
    ),
}

_EFFORT = "{share:percent} of the effort so far (a cost of {cost:amount}) has gone on {node:node}"
_AUDIT: dict[str, Words] = {
    "no-rival": "{node:node} has no rival. What else could explain its indicators?",
    "untested": "{node:node} has never been tested; {tests:nodes} would test it.",
    "untestable": "{node:node} has never been tested; no open test would.",
    "not-telling": (
        "No result of {tests:nodes} tells {one:node} from {other:node}: "
        "none favours either by more than a factor of {factor}."
    ),
    "unweighed": (
        "Nobody has said how likely {tests:nodes} would be under {other:node}, "
        "the rival of {one:node}."
    ),
    "effort": f"{_EFFORT}.",
    "effort-on-favoured": f"{_EFFORT}, the most probable of {{count:amount}} hypotheses.",
    "could-overturn": (
        "If {test:node} were {result:state} (a chance of {chance:percent}), "
        "{claim:claim} would fall from {before:percent} to {after:percent}."
    ),
    "cannot-overturn": "No open indicator could make {claim:claim} less likely.",
}

_NO_EFFECT: dict[str, Words] = {
    "move-overridden": (
        "A move with a later `occurred_at` overrides it.",
        "A move with a later date overrides it.",
    ),
    "overridden": (
        "Version {version} overrides it: {time:time} is later than its `occurred_at`.",
        "Version {version} overrides it, since that has a later date: {time:time}.",
    ),
    "stays-done": "The test has a result, so it stays done unless that is retracted.",
    "kept-open": "The test has a later result, which was kept open.",
    "excluded": "The test is excluded, by a rival, its sample or a test it needs.",
    "not-yet-sent": (
        "{sender:person} has sent no event {event:text}. If it comes, it is withdrawn.",
        "What it withdraws has not come from {sender:person} yet. If it comes, it is withdrawn.",
    ),
    "not-a-finding": ("Event {event:text} is not a finding.", "What it names is not a result."),
    "repeats-withdrawn": (
        "It repeats the result of {event:text}, which was withdrawn, so it does not count. "
        "To bring that result back, send it with `restore`.",
        "It repeats a result that was withdrawn, so it does not count. "
        "To bring that result back, record it afresh.",
    ),
    "still-counts": (
        "The same result still counts, through {events:texts}.",
        "The same result still counts, because it was recorded more than once.",
    ),
    "correction-counts": (
        "Event {event:text} was corrected by {events:texts}, which still counts.",
        "That result had been corrected, and the correction still counts.",
    ),
    "already-withdrawn": (
        "Event {event:text} was already withdrawn.",
        "That result was already withdrawn.",
    ),
}

_CASE_ERRORS: dict[str, Words] = {
    "no-case": "There is no case {case:text}.",
    "case-erased": "Case {case:text} was erased at {time:time}.",
    "case-id-taken": (
        "The id {case:text} is taken. To change that case, send `case.updated`.",
        "The id {case:text} is taken. Choose another.",
    ),
    "case-id-erased": "Case {case:text} was erased. Its id cannot be used again.",
    "event-id-used": (
        "Event {event:text} is already version {version}, with different `{field}`. "
        "Send a correction under a new id, with `supersedes`.",
        "Your first try was stored, though its answer was lost. "
        "What you have changed since was not stored.",
    ),
    "changed-since": (
        "What this acts on has changed since version {seen}, which is its `seen_version`. "
        "Look at the case again.",
        "Nothing was stored, because the case changed while you had this open.",
    ),
    "in-the-future": (
        "{sent} UTC is in the future; it is now {now}. Check the date, and the sender's clock."
    ),
    "no-test": "This case has no test {test:node}.",
    "not-on-the-list": "The list must include you, {principal:person}, or nobody might undo it.",
    "setting-misfits": (
        "The case's `{field}` would not fit that model; set it in the same event.",
        "What the case has for its {field} would not fit that model.",
    ),
    "findings-misfit": (
        "These findings would not fit that model: {events:texts}. List each under `map` or "
        "`retract` in the same event, or its node under `rename`.",
        "The results for {nodes:nodes} would not fit that model. Say what becomes of each.",
    ),
    "nodes-lost": (
        "The case holds an order, a cost or a source's rates for {nodes:nodes}, which would not "
        "fit that model. Say under `rename` what each becomes, or null to let that go.",
        "The case holds an order, a cost or a source's reliability for {nodes:nodes}, which would "
        "not fit that model. Say what each becomes.",
    ),
    "sources-lost": (
        "The case has its own rates for the source {sources:sources}, which that model lacks. "
        "Say under `rename_sources` what it becomes, or null to let the rates go.",
        "The case has rated the source {sources:sources}, which that model lacks. "
        "Say what it becomes.",
    ),
    "stock-lost": (
        "The case has its own amount for {names:texts}, which that model lacks. "
        "Set `{field}` in the same event.",
        "The case has its own amount for {names:texts}, which that model lacks. "
        "The system that set it must make this move.",
    ),
    "refunded": (
        "The tests {tests:nodes} have used budget or sample, which would be refunded. Keep each "
        "among the case's `tests`; or, in a move, give it null under `rename`.",
        "The tests {tests:nodes} have used budget or sample, which would be refunded. "
        "Say what each becomes.",
    ),
    "no-source": (
        "There is no source {source:source}. "
        "Give its rates with `source.updated`, or in the model.",
        "Nothing says how reliable {source:source} is. Fill in its reliability.",
    ),
    "source-unrated": (
        "Source {source:source} has no rates for {node:node}. "
        "Give its rates with `source.updated`, or in the model.",
        "Nothing says how reliable {source:source} is on {node:node}. Fill in its reliability.",
    ),
    "rates-need-two-states": (
        "Two rates need an indicator with a positive state and one other. "
        "For {node:node}, give `says`.",
        "{node:node} is not simply true or false, so it needs a reliability of its own.",
    ),
    "prior-follows": (
        "Node {node:node} has parents, so its prior follows from them and cannot be set."
    ),
    "in-both-propositions": (
        "{state:state} is in both. Name two different states, or lists that share none."
    ),
    "too-many-cases": (
        "Over {most:amount} cases are open. Name a `model`, or close some.",
        "Over {most:amount} cases are open. Choose a model, or close some.",
    ),
}

_MODEL_ERRORS: dict[str, Words] = {
    "no-node": ("There is no node {node:node}.", "The model has no {node:node}."),
    "not-defined": (
        "{node:node} is not defined.",
        "{node:node} is named, but is not in the model.",
    ),
    "no-state": (
        "Node {node:node} has no state {state:state}.",
        "{node:node} cannot be {state:state}.",
    ),
    "states-missing": (
        "Every state of node {node:node} needs a number; there is none for {states:states}.",
        "Every state of {node:node} needs a number; there is none for {states:states}.",
    ),
    "all-zero": (
        "The numbers for node {node:node} are all zero.",
        "The numbers for {node:node} are all zero.",
    ),
    "one-state": "{node:node} has one state; a hypothesis needs two or more.",
    "not-a-hypothesis": "{node:node} is an indicator. Choose from {hypotheses:nodes}.",
    "no-hypothesis": "The model names no hypothesis; name one. Its roots: {roots:nodes}.",
    "needs-unlisted": "Test {test:node} needs the {kind} {name:node}, which is not listed.",
    "not-a-probability": "{typed:text} is not a probability from 0 to 1, like 0.25 or 25%.",
    "not-on-the-scale": "{typed:text} is not on the model's scale.",
    "needs-each-state": "{node:node} needs a probability for each of its states.",
    "wrong-count": "{what:message} has {given:amount} numbers but needs {needed:amount}.",
    "out-of-range": "{what:message} holds {value}; a probability is from 0 to 1.",
    "wrong-sum": "{what:message} sums to {total}, not 1. Check it for a typo.",
    "prior-of": "The prior of {node:node}",
    "prior-of-group": "The prior of {node:node}, from its members',",
    "link-row": ("{node} if {claim:claim}", "{node:node} if {claim:claim}"),
    "root-row": ("Row 1 of node {node:node}", "The table of {node:node}"),
    "table-row": (
        "Row {row} ({given:given}) of node {node:node}",
        "The row of {node:node} for {given:given}",
    ),
    "in-link": (
        "In the link from {hypothesis:node} to {indicator:node}:",
        "At {indicator:node}, under {hypothesis:node}:",
    ),
    "group-too-small": "{group:node} needs at least two hypotheses.",
    "member-not-boolean": "{node:node} must be a hypothesis that is true or false.",
    "already-a-member": "{node:node} is already in {group:node}.",
    "linked-twice": "{node:node} is linked both by itself and through {group:node}.",
    "group-link-missing": (
        "The links of {indicator:node} do not say how likely it is if {group:node} is "
        "{states:states}. Add a link to {group:node} with `if_{first}`.",
        "Nothing says how likely {indicator:node} is if {group:node} is {states:states}. Fill "
        "that in under {group:node}, or give its members the same number for “if false”.",
    ),
    "needs-one-link": (
        "{node:node} has indicators of its own, so it needs one link, "
        "or one joint table over its parents."
    ),
    "counts-twice": (
        "{node:node} would count twice: it has one table for {first:nodes} and another for "
        "{second:nodes}, which are joined. Replace them with one joint table."
    ),
}

_EDIT_ERRORS: dict[str, Words] = {
    "edits-clash": (
        "Someone else has since changed {places}. Choose for each conflict, with `keep_yours` and "
        "`keep_current`, or edit from the current revision.",
        "Someone else has changed some of the same things.",
    ),
    "edits-misfit": (
        "With others' changes since your base revision, this is not valid.",
        "Nothing was stored: your changes do not fit with those that others have stored meanwhile.",
    ),
    "states-changed": (
        "With these choices, the table of {node:node} would not fit its parents' states. "
        "Keep the same side for all of them."
    ),
    "kind-changed": "The model has since been replaced by a {current}, so this cannot be merged.",
    "model-changed": (
        "The model is now at revision {revision}, so nothing was stored. Look at it, and try again."
    ),
    "model-exists": (
        "There is already a model {model:text}. "
        "Choose another name, or open it and upload a revision."
    ),
    "other-kind": (
        "The model is a {current}, and the file is a {given}. To replace it, give `replaces`.",
        "The model is a {current}, and the file is a {given}.",
    ),
    "no-base": (
        "The file does not say which revision of this model it was made from. "
        "Give `base_revision`, or `replaces`.",
        "The file does not say which revision of this model it was made from.",
    ),
    "id-retired": (
        "The id {id:text} stood for {label:text} in revision {revision}, and cases may have "
        "findings under it. Give that label again, or choose another id."
    ),
}

_OTHER_ERRORS: dict[str, Words] = {
    "text": "{text}",
    "did-you-mean": "Did you mean {name:name}?",
    "choose-from": "Choose from {names:names}.",
    "wrong-csrf-token": (
        "The `{header}` header does not fit this sign-in. Reload the page and try again.",
        "Someone has signed in afresh in this browser. Reload the page and try again.",
    ),
    "last-admin-key": (
        "This is the agency's last admin key. Without it, only an admin of the identity provider, "
        "or whoever runs the service, can make another."
    ),
    "no-subscription": ("There is no subscription {id:text}.", "There is no such subscription."),
    "subscription-disabled": (
        'The subscription is disabled. First PATCH it with {{"status": "active"}}.',
        "The subscription is disabled. Enable it first.",
    ),
    "disabled-by-admin": "An admin, {admin:person}, disabled it, so only an admin may enable it.",
    "address-not-allowed": (
        "The address is not allowed. Only public HTTPS addresses, and the ranges in "
        "WEIGHBRIDGE_WEBHOOK_ALLOW, are called.",
        "The address is not allowed. Use a public HTTPS address, or ask whoever runs the service "
        "to allow this one.",
    ),
}

_ALL = {
    **_ADVICE,
    **_ATTENTION,
    **_NOTES,
    **_RATIOS,
    **_AUDIT,
    **_NO_EFFECT,
    **_CASE_ERRORS,
    **_MODEL_ERRORS,
    **_EDIT_ERRORS,
    **_OTHER_ERRORS,
}
FOR_PROGRAMS = {code: words if isinstance(words, str) else words[0] for code, words in _ALL.items()}
FOR_PEOPLE = {code: words if isinstance(words, str) else words[1] for code, words in _ALL.items()}
