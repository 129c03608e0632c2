export const Guardian = async ({ directory, client }) => {
  const callOf = (call, args) => ({ session_id: call.sessionID, tool_use_id: call.callID, cwd: directory, tool_name: call.tool, tool_input: args });
  const show = (message) => client.tui.showToast({ body: { message, variant: "warning", duration: 30_000 } });
  return {
    "tool.execute.before": async (call, output) => {
      const denial = await beforeTool(callOf(call, output.args), show);
      if (denial) throw new Error(denial);
    },
    "tool.execute.after": async (call, result) => {
      const { result: masked, text } = await afterTool(callOf(call, call.args), result);
      if (!text || !result) return;
      Object.assign(result, masked);
      if (typeof result.output === "string") result.output += `\n\n${text}`;
      else result.content?.push({ type: "text", text });
    },
    event: async ({ event }) => {
      if (event.type === "session.idle") afterTurn(event.properties.sessionID);
    },
  };
};
