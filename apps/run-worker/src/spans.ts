// The worker's spans, named as OpenTelemetry's conventions for generative AI name them. None holds any text.
import type { CallModel, Tool } from '#agent';
import { failSpan, isTracing, traced } from '#platform';
import type { Claim } from '#store';

export function inTurnSpan({ session, runId, trace, resumed }: Claim, work: () => Promise<void>): Promise<void> {
  const attributes = {
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.agent.name': session.agentId,
    'gen_ai.conversation.id': session.id,
    'brood.session.key': session.key,
    'brood.run.id': runId,
    'brood.resumed': resumed,
  };
  return traced(`invoke_agent ${session.agentId}`, { parent: trace, attributes }, work);
}

export function tracedModel(call: CallModel): CallModel {
  if (!isTracing()) return call;
  return (request) => {
    const [model] = request.models;
    const attributes = {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': model?.provider.id,
      'gen_ai.request.model': model?.id,
    };
    return traced(`chat ${model?.id}`, { attributes }, async (span) => {
      const reply = await call(request);
      span.setAttributes({
        'gen_ai.response.model': request.models.find(({ name }) => name === reply.model)?.id,
        'gen_ai.response.finish_reasons': [reply.stop],
        'gen_ai.usage.input_tokens': reply.usage.input,
        'gen_ai.usage.output_tokens': reply.usage.output,
      });
      return reply;
    });
  };
}

export function tracedTool(tool: Tool): Tool {
  if (!isTracing()) return tool;
  const run: Tool['run'] = (args, call) => {
    const attributes = {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': tool.name,
      'gen_ai.tool.call.id': call.callId,
    };
    return traced(`execute_tool ${tool.name}`, { attributes }, async (span) => {
      const result = await tool.run(args, call);
      if (result.isError) failSpan(span, 'tool_error');
      return result;
    });
  };
  return { ...tool, run };
}
