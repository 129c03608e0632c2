export default function (pi) {
  const sessionOf = (context) => ({ session_id: context.sessionManager.getSessionId(), cwd: context.cwd });
  const callOf = (event, context) => ({ ...sessionOf(context), tool_use_id: event.toolCallId, tool_name: event.toolName, tool_input: event.input });
  pi.on("session_start", async (_, context) => void (await tellHook("SessionStart", sessionOf(context))));
  pi.on("before_agent_start", async (event, context) => {
    const content = await beforeTurn(sessionOf(context), event.prompt);
    if (content) return { message: { customType: "guardian", content, display: false } };
  });
  pi.on("tool_call", async (event, context) => {
    const reason = await beforeTool(callOf(event, context), (text) => context.ui.notify(text, "warning"));
    if (reason) return { block: true, reason };
  });
  pi.on("tool_result", async (event, context) => {
    const { result, text } = await afterTool(callOf(event, context), event.content);
    if (text) return { content: [...result, { type: "text", text }] };
  });
  pi.on("agent_end", (_, context) => afterTurn(sessionOf(context)));
  pi.on("session_shutdown", async (_, context) => void (await tellHook("SessionEnd", sessionOf(context))));
}
