export const Guardian = async ({ directory, client }) => {
  // A subagent has a session of its own, whose work belongs to the person's.
  const roots = new Map();
  const sessionOf = (id) => (roots.has(id) ? { session_id: roots.get(id), agent_id: id, cwd: directory } : { session_id: id, cwd: directory });
  const callOf = (call, args) => ({ ...sessionOf(call.sessionID), tool_use_id: call.callID, tool_name: call.tool, tool_input: args });
  const show = (message) => client.tui.showToast({ body: { message, variant: "warning", duration: 30_000 } });
  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => !part.synthetic);
      const text = await beforeTurn(sessionOf(sessionID), typed.map((part) => part.text ?? "").join(" "), typed.length === 0);
      // Parts are sorted by id.
      if (text) parts.push({ id: `${parts.at(-1)?.id ?? "prt_"}g`, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },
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
      const { info, sessionID } = event.properties ?? {};
      if (event.type === "session.created" && info.parentID) roots.set(info.id, roots.get(info.parentID) ?? info.parentID);
      else if (event.type === "session.created") await tellHook("SessionStart", sessionOf(info.id));
      else if (event.type === "session.idle") await afterTurn(sessionOf(sessionID));
    },
  };
};
