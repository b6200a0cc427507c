"""What a host's name alone says of it. The lists save a guess; the evidence in backends.py needs none."""

import re
from enum import Enum
from functools import lru_cache

from truefact_rules.web.names import vocabulary


class Trade(Enum):
    TRACKER = "a tracker or an ad server"
    WIDGET = "a widget's host"
    BACKEND = "a backend or form service"


_TRACKERS = vocabulary(
    "google-analytics.com analytics.google.com googletagmanager.com doubleclick.net googlesyndication.com"
    " googleadservices.com adtrafficquality.google app-measurement.com play.google.com csp.withgoogle.com"
    " firebaseinstallations.googleapis.com firebaselogging-pa.googleapis.com jnn-pa.googleapis.com"
    " firebaseremoteconfig.googleapis.com facebook.com facebook.net bing.com clarity.ms"
    " services.visualstudio.com applicationinsights.azure.com linkedin.com tiktok.com pinterest.com"
    " snapchat.com reddit.com t.co ads-twitter.com yandex.ru yandex.com baidu.com segment.io segment.com"
    " segmentapis.com mixpanel.com amplitude.com heapanalytics.com heap-api.com posthog.com hotjar.com"
    " hotjar.io fullstory.com logrocket.io lr-ingest.io mouseflow.com crazyegg.com contentsquare.net"
    " quantummetric.com pendo.io plausible.io usefathom.com rudderstack.com mparticle.com tealiumiq.com"
    " omtrdc.net demdex.net adobedc.net 2o7.net sentry.io bugsnag.com rollbar.com raygun.io trackjs.com"
    " nr-data.net newrelic.com dynatrace.com go-mpulse.net akstat.io honeycomb.io cloudflareinsights.com"
    " optimizely.com launchdarkly.com split.io statsig.com statsigapi.net featuregates.org vwo.com"
    " visualwebsiteoptimizer.com abtasty.com braze.com branch.io appsflyer.com adjust.com chartbeat.net"
    " parsely.com permutive.com scorecardresearch.com quantserve.com criteo.com criteo.net taboola.com"
    " outbrain.com adnxs.com adsrvr.org rubiconproject.com pubmatic.com openx.net casalemedia.com 3lift.com"
    " amazon-adsystem.com sharethrough.com teads.tv smartadserver.com media.net id5-sync.com rlcdn.com"
    " crwdcntrl.net doubleverify.com adsafeprotected.com moatads.com mktoresp.com 6sc.co clearbit.com"
    " px-cloud.net datadome.co forter.com riskified.com siftscience.com m.stripe.com r.stripe.com"
    " q.stripe.com shopifysvc.com report-uri.com"
)
_WIDGETS = vocabulary(
    "intercom.io intercom.com zendesk.com zdassets.com zopim.com drift.com crisp.chat tawk.to tidio.co"
    " livechatinc.com freshchat.com helpscout.net olark.com liveperson.net gorgias.chat hubspot.com"
    " qualtrics.com medallia.com usabilla.com onetrust.com cookielaw.org cookiebot.com usercentrics.eu"
    " privacy-mgmt.com trustarc.com didomi.io osano.com hcaptcha.com recaptcha.net google.com gstatic.com"
    " challenges.cloudflare.com arkoselabs.com maps.googleapis.com translate.googleapis.com mapbox.com"
    " youtube.com youtube-nocookie.com googlevideo.com vimeo.com wistia.com onesignal.com trustpilot.com"
)
_BACKENDS = vocabulary(
    "supabase.co supabase.in firebaseio.com firebasedatabase.app cloudfunctions.net googleapis.com run.app"
    " script.google.com docs.google.com appwrite.io amazonaws.com on.aws amazoncognito.com azurewebsites.net"
    " azure-api.net core.windows.net workers.dev r2.cloudflarestorage.com herokuapp.com onrender.com fly.dev"
    " railway.app convex.cloud convex.site hasura.app nhost.run back4app.com xano.io pockethost.io"
    " myshopify.com api.stripe.com formspree.io formspark.io submit-form.com getform.io usebasin.com"
    " formsubmit.co web3forms.com formcarry.com jotform.com emailjs.com hsforms.com list-manage.com"
    " airtable.com auth0.com okta.com clerk.accounts.dev api.cloudinary.com"
)
_TRACKING_LABEL = re.compile(
    r"analytic|telemetr|adserv|adtech|adsystem|prebid|beacon|datadoghq|(?:^|[.-])(?:track(?:er|ers|ing)?|pixels?"
    r"|metrics?|s?gtm|rum|ads?|adx|rtb|bid(?:der|s)?|stats|collect(?:or)?|logs?|logging|insights|sentry)\d*[.-]"
)
_WIDGET_LABEL = re.compile(
    r"widget|livechat|helpdesk|captcha|consent|(?:^|[.-])(?:chat|support|messenger)[.-]"
)


@lru_cache(maxsize=256)
def trade_of(hostname: str) -> Trade | None:
    """The longest listed name wins, so that maps.googleapis.com is no backend."""
    labels = hostname.split(".")[-8:]
    for start in range(len(labels) - 1):
        name = ".".join(labels[start:])
        for names, trade in (_TRACKERS, Trade.TRACKER), (_WIDGETS, Trade.WIDGET), (_BACKENDS, Trade.BACKEND):
            if name in names:
                return trade
    return None


def trade_in_name(hostname: str) -> Trade | None:
    """Weaker: an issue tracker or a chat app may have such a name too."""
    if _TRACKING_LABEL.search(hostname):
        return Trade.TRACKER
    return Trade.WIDGET if _WIDGET_LABEL.search(hostname) else None
