export default function (amp) {
  const sessionOf = (event) => ({
    session_id: event.thread.id,
    cwd: amp.system.workspaceRoot ? amp.helpers.filePathFromURI(amp.system.workspaceRoot) : process.cwd(),
  });
  const callOf = (event) => ({ ...sessionOf(event), tool_use_id: event.toolUseID, tool_name: event.tool, tool_input: event.input });
  amp.on("agent.start", async (event) => {
    const content = await beforeTurn(sessionOf(event), event.message);
    return content ? { message: { content, display: false } } : {};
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
  amp.on("agent.end", (event) => afterTurn(sessionOf(event)));
}
