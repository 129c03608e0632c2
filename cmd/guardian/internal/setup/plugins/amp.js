export default function (amp) {
  const callOf = (event) => ({
    session_id: event.thread.id,
    tool_use_id: event.toolUseID,
    cwd: amp.system.workspaceRoot ? amp.helpers.filePathFromURI(amp.system.workspaceRoot) : process.cwd(),
    tool_name: event.tool,
    tool_input: event.input,
  });
  amp.on("tool.call", async (event, context) => {
    const message = await beforeTool(callOf(event), (text) => context.ui.notify(text));
    // "allow" is Amp's word for no objection: its own permissions still apply.
    return message ? { action: "reject-and-continue", message } : { action: "allow" };
  });
  amp.on("tool.result", async (event) => {
    const { result, text } = await afterTool(callOf(event), { output: event.output, error: event.error });
    if (!text) return;
    const output = typeof result.output === "string" ? result.output : JSON.stringify(result.output ?? "");
    return { status: event.status, error: result.error && `${result.error}\n\n${text}`, output: `${output}\n\n${text}` };
  });
  amp.on("agent.end", (event) => afterTurn(event.thread.id));
}
