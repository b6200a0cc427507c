"""Every HTTP dialect, in the order in which they are asked."""

from msgspec import Struct
from msgspec.structs import replace

from truefact_rules.base.evidence import Seen, Side
from truefact_rules.dialects import (
    appwrite,
    aura,
    bare_reply,
    challenge,
    connect,
    dash,
    elasticsearch,
    envelope,
    faces,
    firebase,
    graphql,
    grpc_web,
    htmx,
    inertia,
    jsonrpc,
    livewire,
    long_polling,
    mediawiki,
    multi_status,
    nextjs,
    odata,
    odoo,
    postgrest,
    problem,
    ranged_upload,
    react_router,
    s3,
    search_services,
    soap,
    stripe,
    supabase,
    sveltekit,
    sveltekit_remote,
    tanstack,
    trpc,
    tus,
    update_panel,
    webdav,
    wordpress,
)
from truefact_rules.dialects.interface import Call, Dialect, Intent, Reading
from truefact_rules.dialects.outcomes import unreadable
from truefact_rules.dialects.unknown import objection
from truefact_rules.web.http import Request

# Known by a header or by the URL, whatever the method.
BY_HEAD = (
    nextjs.DIALECT,
    inertia.DIALECT,
    tus.DIALECT,
    grpc_web.DIALECT,
    connect.DIALECT,
    sveltekit_remote.DIALECT,
    sveltekit.DIALECT,
    tanstack.DIALECT,
    faces.DIALECT,
    update_panel.DIALECT,
    s3.DIALECT,
    ranged_upload.DIALECT,
    react_router.DIALECT,
    elasticsearch.DIALECT,
    supabase.DIALECT,
    postgrest.DIALECT,
    firebase.DIALECT,
    appwrite.DIALECT,
)
# Only ever POSTed. A PUT with such a body is a file being stored.
BY_POST = (
    trpc.DIALECT,
    long_polling.DIALECT,
    wordpress.DIALECT,
    mediawiki.DIALECT,
    odata.DIALECT,
    search_services.DIALECT,
    stripe.DIALECT,
    soap.DIALECT,
    aura.DIALECT,
    livewire.DIALECT,
    dash.DIALECT,
    odoo.DIALECT,
    jsonrpc.DIALECT,
    graphql.DIALECT,
)
BY_REPLY = (
    problem.DIALECT,
    htmx.DIALECT,
    webdav.DIALECT,
    multi_status.DIALECT,
    stripe.PASSED_ON,
    envelope.DIALECT,
    bare_reply.DIALECT,
)


class Recognised(Struct, frozen=True):
    dialect: Dialect
    intent: Intent


def recognise(request: Request) -> Recognised | None:
    for dialect in BY_HEAD + BY_POST if request.method == "POST" else BY_HEAD:
        if dialect.recognise and (intent := dialect.recognise(request)):
            return Recognised(dialect, intent)
    return None


def read_reply(call: Call, recognised: Recognised | None) -> tuple[str, Reading] | None:
    """The name of the first dialect with something to say about the reply, and what it says."""
    if call.reply.status in (307, 308) and call.landing.media_type != "text/html":
        call = replace(call, reply=call.landing)  # The write itself was sent again, and answered there.
    own = (recognised.dialect,) if recognised else ()
    for dialect in (challenge.DIALECT, *own):
        if reading := dialect.read(call):
            return dialect.name, reading
    other = next(((dialect.name, said) for dialect in BY_REPLY if (said := dialect.read(call))), None)
    objects = other and any(item.side is not Side.SUCCESS for item in other[1].items)
    if recognised and not objects and _should_have_told(call, recognised):
        return recognised.dialect.name, Reading(items=[unreadable("it is not in the protocol's format")])
    status_tells = recognised is not None and not recognised.intent.needs_body
    found = None if other or call.reply.status >= 400 else objection(call)
    if found and not (status_tells and found.seen is Seen.REPLY_UNREADABLE):
        return recognised.dialect.name if recognised else "", Reading(items=[found])
    return other


def _should_have_told(call: Call, recognised: Recognised) -> bool:
    """Such as a mutation that a proxy answers with the app's index page."""
    answered = call.reply.ok and call.reply.status != 202 and call.reply.body is not None
    return answered and recognised.intent.needs_body and recognised.dialect.has_one_format
