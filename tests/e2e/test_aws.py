"""botocore signs with sentinels; the server checks each signature with botocore and real keys."""

import hashlib
import re
import subprocess

import pytest
from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from secure import configure, mask, python, serve, succeeded
from web import Handler, Request

KEY_ID, SECRET_KEY, SESSION = "AKIAMADEUPMADEUP0001", "made/up+" + "s3cr" * 8, "madeup/session=" * 9
USUAL = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}
SCOPE = "20260101/eu-west-1/s3/aws4_request"


def verifies(request):
    fields = re.fullmatch(r"AWS4-HMAC-SHA256 Credential=(\w+)/\d+/(.*)/(.*)/aws4_request, "
                          r"SignedHeaders=(.*), Signature=(.*)", request.headers["Authorization"])
    key_id, region, service, names, signature = fields.groups()
    signer = (S3SigV4Auth if service == "s3" else SigV4Auth)(
        Credentials(KEY_ID, SECRET_KEY), service, region)
    again = AWSRequest(request.method, f"https://{request.headers['Host']}{request.path}",
                       {name: request.headers[name] for name in names.split(";")}, request.body)
    again.context["timestamp"] = request.headers["X-Amz-Date"]
    canonical = signer.canonical_request(again)
    expected = signer.signature(signer.string_to_sign(again, canonical), again)
    stated = request.headers["X-Amz-Content-SHA256"]
    return ((key_id, signature) == (KEY_ID, expected) and
            stated in (None, "UNSIGNED-PAYLOAD", hashlib.sha256(request.body).hexdigest()))


class Service(Handler):
    def answer(self):
        self.server.requests.append(
            Request(self.command, self.path, self.headers, self.read_body()))
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer


@pytest.fixture
def aws(user):
    server = serve(user, "other.test", handler=Service)
    user.env.update(USUAL, URL=server.url, AWS_EC2_METADATA_DISABLED="true")
    configure(user, *map(mask, USUAL))
    return server


def test_botocore_calls_verify(user, aws):
    configure(user, *map(mask, [*USUAL, "AWS_SESSION_TOKEN", "NOTE"]))
    statuses = python(user, """if True:
        import json, os, botocore.config, botocore.session
        session = botocore.session.get_session()
        def client(service, **options):
            config = botocore.config.Config(retries={"max_attempts": 0}, **options)
            return session.create_client(service, "eu-west-1", endpoint_url=os.environ["URL"],
                                         config=config)
        note = os.environ["NOTE"]
        s3 = client("s3", s3={"addressing_style": "path"})
        hashing = client("s3", s3={"addressing_style": "path", "payload_signing_enabled": True})
        answers = [
            s3.put_object(Bucket="b-1", Key="a b/../\u00e9+~//x", Body=b"plain",
                          Metadata={"note": "two  spaces " + note}),
            hashing.put_object(Bucket="b-1", Key="big", Body=b"x" * 1000000 + note.encode()),
            s3.head_object(Bucket="b-1", Key="k", VersionId="a b+/=&\\0", PartNumber=1),
            client("dynamodb").delete_table(TableName=note),
            client("lambda").delete_function(FunctionName="a:b c", Qualifier="$1"),
        ]
        print(json.dumps([each["ResponseMetadata"]["HTTPStatusCode"] for each in answers]))""",
                      env={"AWS_SESSION_TOKEN": SESSION, "NOTE": "madeup-note",
                           "AWS_REQUEST_CHECKSUM_CALCULATION": "when_required"})
    assert statuses == [200] * 5 and list(map(verifies, aws.requests)) == [True] * 5
    assert {request.headers["X-Amz-Security-Token"] for request in aws.requests} == {SESSION}
    assert aws.requests[0].headers["X-Amz-Meta-Note"] == "two  spaces madeup-note"
    assert aws.requests[1].body.endswith(b"xmadeup-note")
    assert aws.requests[3].body == b'{"TableName": "madeup-note"}'


def test_named_pairs_replace_the_automatic_one(user, aws):
    line = "for login in $ID:$KEY $AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY AKIAOTHER:x; do " \
           "curl -sS --aws-sigv4 aws:amz:eu-west-1:sqs -u $login -d a=1 $URL/; done"
    entries = list(map(mask, [*USUAL, "ID", "KEY", "SESSION", "AWS_SESSION_TOKEN"]))
    user.env.update(ID=KEY_ID, KEY=SECRET_KEY, SESSION=SESSION, AWS_SESSION_TOKEN=SESSION)
    for token in "SESSION", "AWS_SESSION_TOKEN":
        configure(user, *entries, awsPairs=[
            {"accessKeyIdVar": "ID", "secretAccessKeyVar": "KEY", "sessionTokenVar": token}])
        succeeded(user.sh(line))
    assert list(map(verifies, aws.requests)) == [True, True, False, True, False, False]
    assert aws.requests[0].headers["X-Amz-Security-Token"] == SESSION
    assert "x-amz-security-token" in aws.requests[0].headers["Authorization"]
    assert "=AKIAOTHER/" in aws.requests[2].headers["Authorization"]


def test_a_flawed_pair_is_named_and_skipped(user, aws):
    configure(user, *map(mask, "ABCD"), mask("PART", extract="(.)"), awsPairs=[
        {"accessKeyIdVar": "A", "secretAccessKeyVar": "B"}, {"accessKeyIdVar": "C"},
        {"accessKeyIdVar": "D", "secretAccessKeyVar": "PART"},
        {"accessKeyIdVar": "B", "secretAccessKeyVar": "A"}])
    result = user.run("echo", "ran")
    assert result.stdout == "ran\n"
    for cause in "needs accessKeyIdVar and", "PART is not masked whole", "B is named twice":
        assert cause in result.stderr


def test_the_key_ids_hosts_decide_where_requests_are_signed(user, aws):
    configure(user, mask("AWS_ACCESS_KEY_ID", injectHosts=["api.test"]),
              mask("AWS_SECRET_ACCESS_KEY", injectHosts=["other.test"]),
              hosts=["api.test", "other.test"])
    succeeded(user.sh(f"""for host in api other; do curl -sS --aws-sigv4 aws:amz:eu-west-1:sqs \
        -u $AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY https://$host.test:{aws.port}/; done"""))
    assert verifies(aws.requests[0]) and "=fake_value_" in aws.requests[1].headers["Authorization"]


def signed(names="host;x-amz-date", algorithm="AWS4-HMAC-SHA256", date="20260101T000000Z"):
    return (f'-H "Authorization: {algorithm} Credential=$AWS_ACCESS_KEY_ID/{SCOPE}, '
            f'SignedHeaders={names}, Signature=00" -H "X-Amz-Date:{date}" $URL')


UNSIGNABLE = {
    "streaming": signed() + " -H 'x-amz-content-sha256: STREAMING-UNSIGNED-PAYLOAD-TRAILER' -d x",
    "presigned": '"$URL/k?X-Amz-Credential=$AWS_ACCESS_KEY_ID%2Fx&X-Amz-Signature=00"',
    "sigv4a": signed(algorithm="AWS4-ECDSA-P256-SHA256"),
}


def answers(box, requests):
    lines = [f"curl -sS -w ' %{{http_code}}\\n' {request}" for request in requests]
    return succeeded(box.sh("\n".join(["truncate -s 65M big", *lines]))).splitlines()


def test_what_cannot_be_signed_again_is_refused(user, aws):
    causes = {**UNSIGNABLE, "no x-amz-date": signed(date=""), "malformed": signed(names=""),
              "header is missing": signed(names="host;x-absent"),
              "over 64 MiB": signed() + "/ -T big", "64 MiB": signed() + "/ -T - <big"}
    unhashed = signed() + "/ -T big -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD'"
    *refusals, last = answers(user, [*causes.values(), unhashed])
    for cause, refusal in zip(causes, refusals, strict=True):
        assert cause in refusal and refusal.endswith(" 403")
    request, = aws.requests
    assert last == " 200" and len(request.body) == 65 << 20


@pytest.mark.parametrize("form", UNSIGNABLE)
def test_passthrough_forwards_one_form_as_it_is(user, aws, form):
    configure(user, *map(mask, USUAL), sigv4={form: "passthrough"})
    assert [answer[-3:] for answer in answers(user, UNSIGNABLE.values())] == [
        "200" if each == form else "403" for each in UNSIGNABLE]
    request, = aws.requests
    assert "fake_value_" in request.path + str(request.headers)
    assert KEY_ID not in request.path + str(request.headers)


def test_a_running_command_follows_a_change_to_passthrough(user, aws):
    line = f"while read; do curl -sS -w ' %{{http_code}}\\n' {UNSIGNABLE['presigned']}; done"
    run = user.spawn("cordon", "run", "-c", line, stdin=subprocess.PIPE)
    print(file=run.stdin, flush=True)
    assert run.stdout.readline().endswith(" 403\n")
    configure(user, *map(mask, USUAL), sigv4={"presigned": "passthrough"})
    assert run.communicate("\n")[0] == " 200\n"
