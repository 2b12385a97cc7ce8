"""Lists who may use each route and socket, by its name in the server's table."""

from importlib import import_module
from typing import Any, Literal

from otree import settings
from otree.views.abstract import FormPageOrInGameWaitPage

#: The admin is known by the login, and on oTree's REST API by the REST key.
Audience = Literal["anyone", "seat", "admin", "admin_by_key"]

_NAMES: dict[Audience, str] = {
    "anyone": """
        static Favicon HomeRedirect Login Health GBATInactive
        AssignVisitorToRoom WSRoomParticipant SessionWideLink MTurkStart
        BrowserBotStartLink WSBrowserBot WSBrowserBotsLauncher
    """,
    # An app's pages are a seat's too.
    "seat": """
        InitializeParticipant OutOfRangeNotification Help Watch
        WSGroupWaitPage WSSubsessionWaitPage WSGroupByArrivalTime
        DetectAutoAdvance LiveConsumer TrialConsumer WSChat
    """,
    "admin": """
        Logout SaveDB ServerCheck DemoIndex CreateDemoSession WSCreateDemoSession
        CreateSession WSCreateSession Sessions ToggleArchivedSessions WSDeleteSessions
        Rooms RoomWithSession RoomWithoutSession WSRoomAdmin CloseRoom Desks
        SessionStartLinks SessionDescription SessionEditProperties SessionPayments AdminReport
        SessionSplitScreen SessionDemoGridView SessionData SessionDataAjax AdvanceSession
        SessionMonitor SessionMonitorAskForPresenceIcons WSSessionMonitor
        MTurkCreateHIT MTurkSessionPayments MTurkExpireHIT PayMTurk RejectMTurk
        ExportIndex ExportWideLogin ExportChatLogin ExportPageTimesLogin WSExportData
        FormFields FormCheck FormModel FormPreview
        Console ConsoleState ConsoleAction SeatMarks SeatPage Transcript Request
        Download Archive Results ResultsState ResultsFile ResultsAction
    """,
    "admin_by_key": """
        RESTOTreeVersion RESTApps RESTSessionConfigs RESTRooms RESTSessions
        RESTGetSessionInfo RESTGetSessionInfoLegacy
        RESTSessionVars RESTParticipantVars RESTParticipantVarsByRoom
        CreateBrowserBotsSession CloseBrowserBotsSession
        ExportWide ExportApp ExportAppCustom ExportChat ExportPageTimes
    """,
}
_BY_NAME = {name: audience for audience, names in _NAMES.items() for name in names.split()}


def stated(route: Any) -> Audience | None:
    endpoint = getattr(route, "endpoint", None)
    is_a_page = isinstance(endpoint, type) and issubclass(endpoint, FormPageOrInGameWaitPage)
    return "seat" if is_a_page else _BY_NAME.get(route.name)


def in_force(route: Any) -> Audience | None:
    """Return who may use a route now, or `None` if the project added it and guards it."""
    audience = stated(route)
    if audience is None:
        package = getattr(route, "endpoint", route).__module__.partition(".")[0]
        return "admin" if package in ("otree", "llm_bots") else None
    open_in_demo = import_module("otree.urls").UNRESTRICTED_IN_DEMO_MODE - {"SaveDB"}
    if audience == "admin" and settings.AUTH_LEVEL == "DEMO" and route.name in open_in_demo:
        return "anyone"
    return audience
