// A browser ends a request only when its body has been read. So that a page which never reads one can
// settle, a copy of each is read here.

{
  const { fetch } = window;
  window.fetch = async (...request) => {
    const reply = await fetch(...request);
    reply
      .clone()
      .body?.pipeTo(new WritableStream())
      .catch(() => undefined);
    return reply;
  };
}
