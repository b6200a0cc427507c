import { execFileSync } from "node:child_process";
import { casesOn, freePort, recorded, start } from "./harness.mjs";

const port = await freePort();
await start(port, process.env.PYTHON, ["-m", "moto.server", "-H", "127.0.0.1", "-p", port], { S3_UPLOAD_PART_MIN_SIZE: "1" });
const origin = await recorded(port);
const bucket = `http://127.0.0.1:${port}/notes`;
await fetch(bucket, { method: "PUT" });
const objectCase = casesOn(async () => (await (await fetch(bucket)).text()).match(/<Key>.*?</g) ?? []);

// Signing is local. The keys are made up, and given outright so that boto3 looks for none.
const SIGN = `import boto3, botocore.config, json, sys
client = boto3.client("s3", "us-east-1", endpoint_url=sys.argv[1], aws_access_key_id="bench", aws_secret_access_key="bench", config=botocore.config.Config(signature_version="s3v4", defaults_mode="legacy"))
print(client.generate_presigned_url(sys.argv[2], json.loads(sys.argv[3])))`;
function send(method, operation, parameters, body) {
  const url = execFileSync(process.env.PYTHON, ["-c", SIGN, origin, operation, JSON.stringify({ Bucket: "notes", ...parameters })]);
  return fetch(url.toString().trim(), { method, body });
}

const multipart = (Key, finish) => async () => {
  const [, UploadId] = (await (await send("POST", "create_multipart_upload", { Key })).text()).match(/<UploadId>(.*?)</);
  let parts = "";
  for (const PartNumber of [1, 2]) {
    const etag = (await send("PUT", "upload_part", { Key, UploadId, PartNumber }, `part ${PartNumber}`)).headers.get("etag");
    parts += `<Part><PartNumber>${PartNumber}</PartNumber><ETag>${etag}</ETag></Part>`;
  }
  await finish({ Key, UploadId }, parts);
};
const complete = (upload, parts) => send("POST", "complete_multipart_upload", upload, `<CompleteMultipartUpload>${parts}</CompleteMultipartUpload>`);

await objectCase("put", 1, () => send("PUT", "put_object", { Key: "a" }, '{"ok": false}'));
await objectCase("put-without-bucket", 1, () => send("PUT", "put_object", { Bucket: "none", Key: "a" }, "text"));
await objectCase("multipart", 1, multipart("b", complete));
await objectCase("multipart-wrong-part", 1, multipart("c", (upload, parts) => complete(upload, parts.replace(">2<", ">3<"))));
await objectCase("multipart-abandoned", 1, multipart("d", () => {}));
await objectCase("multipart-aborted", 1, multipart("e", (upload) => send("DELETE", "abort_multipart_upload", upload)));
process.exit();
