// Written by guardian setup, which replaces this file. It passes the agent's prompts and tool calls to the hook.
import { spawn } from "node:child_process";

const program = "$PROGRAM";
const agent = "$AGENT";
const timeoutMs = 30_000;
const holdCheckMs = 2_000;

/** @typedef {{ session_id: string, cwd: string, agent_id?: string }} Session agent_id is a subagent's own id. */
/** @typedef {Session & { tool_use_id: string, tool_name: string, tool_input: unknown }} Call */

/** @returns {Promise<{ decision?: "deny", reason?: string, additionalContext?: string, updatedToolOutput?: any }>} */
function askHook(/** @type {string} */ event, /** @type {Session=} */ call) {
  return new Promise((resolve, reject) => {
    const child = spawn(program, ["hook"], { stdio: ["pipe", "pipe", "ignore"], timeout: timeoutMs, windowsHide: true });
    const fail = (cause) => reject(new Error(`guardian's hook did not answer (${cause}). Ask the user to run: guardian doctor`));
    let output = "";
    child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
    child.on("error", fail);
    child.on("close", (status, signal) => {
      if (status !== 0) return fail(signal ?? `exit status ${status}`);
      try {
        resolve(JSON.parse(output || "{}"));
      } catch (error) {
        fail(error);
      }
    });
    child.stdin.on("error", () => {}); // "close" reports why it stopped reading.
    child.stdin.end(JSON.stringify({ guardian_plugin: agent, hook_event_name: event, ...call }));
  });
}

/** The calls that are running, by id, each with the timer that looks for a held delete. */
const running = new Map();

/** Returns the reason to deny a call, if there is one. While the call runs, show tells the person of a held delete. */
async function beforeTool(/** @type {Call} */ call, /** @type {(text: string) => unknown} */ show) {
  const answer = await askHook("PreToolUse", call).catch((error) => ({ decision: "deny", reason: error.message }));
  if (answer.decision === "deny") return answer.reason;
  let shown;
  const check = async () => {
    const held = (await askHook("ToolRunning")).additionalContext;
    if (held && held !== shown) await show((shown = held));
  };
  const timer = setInterval(() => check().catch(() => {}), holdCheckMs); // The hook after the call reports a fault.
  timer.unref();
  running.set(call.tool_use_id, { timer, session: call.agent_id ?? call.session_id });
}

/**
 * Returns the result with any secret masked, and the text that the model should read beside it, if any.
 * The tool has run: failing would only hide its result.
 * @template Result @returns {Promise<{ result: Result, text?: string }>}
 */
async function afterTool(/** @type {Call} */ call, /** @type {Result} */ result) {
  stopWatching(call.tool_use_id);
  const answer = await askHook("PostToolUse", { ...call, tool_response: result }).catch((error) => ({ additionalContext: String(error) }));
  return { result: answer.updatedToolOutput ?? result, text: answer.additionalContext };
}

/** Reports an event that concerns no tool, and returns what the model should read, if anything. The next tool's call reports a fault. */
function tellHook(/** @type {string} */ event, /** @type {Session} */ session) {
  return askHook(event, session).then((answer) => answer.additionalContext, () => undefined);
}

function beforeTurn(/** @type {Session} */ session, /** @type {string} */ prompt, automatic = false) {
  return tellHook("UserPromptSubmit", { ...session, prompt, automatic });
}

/** A call that was declined or interrupted has no event after it. */
async function afterTurn(/** @type {Session} */ session) {
  for (const [id, call] of running) if (call.session === (session.agent_id ?? session.session_id)) stopWatching(id);
  await tellHook("Stop", session);
}

function stopWatching(/** @type {string} */ id) {
  clearInterval(running.get(id)?.timer);
  running.delete(id);
}
