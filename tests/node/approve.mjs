// Runs a plan that has one approval with the official TypeScript client, twice: answering by the approve tool, then
// by a form. Its argument is JSON: {modules, transport, revision, aol} and {command, args} or {url, token}.
import { createRequire } from "node:module";
import { join } from "node:path";

const given = JSON.parse(process.argv[2]);
const load = createRequire(join(given.modules, "here.js"));
const { Client, SSEClientTransport, StreamableHTTPClientTransport } = load("@modelcontextprotocol/client");
const { StdioClientTransport } = load("@modelcontextprotocol/client/stdio");

function transport() {
  if (given.transport === "stdio") {
    return new StdioClientTransport({ command: given.command, args: given.args, env: process.env });
  }
  const Transport = given.transport === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Transport(new URL(given.url), { requestInit: { headers: { Authorization: `Bearer ${given.token}` } } });
}

const client = new Client(
  { name: "paws-tests", version: "1" },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: given.revision } },
);
const replies = [{ action: "cancel" }, { action: "accept", content: { decision: "approve" } }];
client.setRequestHandler("elicitation/create", async () => replies.shift());
await client.connect(transport());

async function call(name, values) {
  const result = await client.callTool({ name, arguments: { ...values, wait_seconds: 50 } });
  if (result.isError) throw new Error(result.content[0].text);
  return result.structuredContent;
}

try {
  const tools = (await client.listTools()).tools.map((tool) => tool.name);
  const asked = await call("run_workflow", { aol: given.aol });
  const { question_id } = asked.questions[0];
  const byTool = await call("approve", { run_id: asked.run_id, question_id, decision: "approve" });
  const byForm = await call("run_workflow", { aol: given.aol });
  console.log(JSON.stringify({ version: client.getNegotiatedProtocolVersion(), tools, byTool, byForm }));
} finally {
  await client.close();
}
