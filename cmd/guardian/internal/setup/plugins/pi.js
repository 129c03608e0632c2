export default function (pi) {
  const callOf = (event, context) => ({
    session_id: context.sessionManager.getSessionId(),
    tool_use_id: event.toolCallId,
    cwd: context.cwd,
    tool_name: event.toolName,
    tool_input: event.input,
  });
  pi.on("tool_call", async (event, context) => {
    const reason = await beforeTool(callOf(event, context), (text) => context.ui.notify(text, "warning"));
    if (reason) return { block: true, reason };
  });
  pi.on("tool_result", async (event, context) => {
    const { result, text } = await afterTool(callOf(event, context), event.content);
    if (text) return { content: [...result, { type: "text", text }] };
  });
  pi.on("agent_end", (_, context) => afterTurn(context.sessionManager.getSessionId()));
}
