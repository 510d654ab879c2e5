"""The two calls we make to a schema registry, with its failures sorted by what to do next."""

import base64
import json
import re
import ssl
from http import HTTPStatus
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urlsplit
from urllib.request import Request, urlopen

from firstseen.errors import Error, UsageError
from firstseen_consumer import logs

TIMEOUT_SECONDS = 10
NO_SUCH_SCHEMA = {40401, 40402, 40403}  # The registry's codes for a subject, a version and an id.


class RegistryUnavailable(Error):
    """The registry did not answer, which says nothing of the record: try the same call later."""


class BadSchema(Error):
    """The registry answered, and has no schema that reads the record."""


class Schema(NamedTuple):
    text: str
    references: dict[str, str]  # the name it imports -> the path to fetch


class Registry:
    def __init__(self, url: str, user_info: str | None, ca_file: str | None) -> None:
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if (
            not usable
            or not re.fullmatch(r"[!-~]+", url)
            or "@" in parts.path + parts.query + parts.fragment
        ):
            raise UsageError(
                "the registry's URL must read http(s)://HOST[:PORT][/PATH], "
                "with any user and password percent-encoded or given apart"
            )
        in_url, _, host = parts.netloc.rpartition("@")
        self._url = f"{parts.scheme}://{host}{parts.path.rstrip('/')}"
        user_info = user_info or unquote(in_url)
        self._credentials = base64.b64encode(user_info.encode()).decode()
        logs.hide(user_info.partition(":")[2])
        logs.hide(self._credentials)
        try:
            self._tls = ssl.create_default_context(cafile=ca_file)
        except OSError as error:
            raise UsageError(f"cannot load certificates from {ca_file}: {error}") from None

    def schema(self, path: str, kind: str) -> Schema:
        answer = self._get(path)
        if (found := answer.get("schemaType") or "AVRO") != kind:
            raise BadSchema(f"the schema is {found}, not {kind}")
        if kind == "PROTOBUF":
            # Asked second, since some registries fail on this format for other kinds.
            answer = self._get(f"{path}{'&' if '?' in path else '?'}format=serialized")
        # A soft-deleted version still serves the schemas that refer to it.
        references = {
            each["name"]: f"subjects/{quote(each['subject'], safe='')}"
            f"/versions/{each['version']}?deleted=true"
            for each in answer.get("references") or ()
        }
        return Schema(answer["schema"], references)

    def _get(self, path: str) -> dict[str, Any]:
        request = Request(f"{self._url}/{path}")
        if self._credentials:
            request.add_unredirected_header("Authorization", f"Basic {self._credentials}")
        try:
            status, body = self._exchange(request)
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise UsageError(
                    f"the certificate of the registry at {self._url} is not trusted "
                    f"({cause.verify_message}): check the host name, or give its CA file"
                ) from None
            raise RegistryUnavailable(f"the registry at {self._url} is away: {cause}") from None
        try:
            answer = dict(json.loads(body))
        except (ValueError, TypeError):
            answer = {}
        if status == HTTPStatus.OK and "schema" in answer:
            return answer
        if status == HTTPStatus.NOT_FOUND and answer.get("error_code") in NO_SUCH_SCHEMA:
            raise BadSchema(f"the registry has no {path}")
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise UsageError(
                f"the registry at {self._url} refused access ({status}): check the credentials"
            )
        if status >= 500 or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS):
            raise RegistryUnavailable(f"the registry at {self._url} answered {status}")
        raise UsageError(f"{self._url} does not answer as a registry ({status}): check the URL")

    def _exchange(self, request: Request) -> tuple[int, bytes]:
        try:
            response = urlopen(request, timeout=TIMEOUT_SECONDS, context=self._tls)
        except HTTPError as refusal:
            response = refusal
        with response:
            return response.status, response.read()
