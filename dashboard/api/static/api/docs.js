const page = document.getElementById("docs");

SwaggerUIBundle({
  url: page.dataset.schema,
  domNode: page,
  deepLinking: true,
  defaultModelsExpandDepth: -1,
  // By default the page sends the schema's address to swagger.io.
  validatorUrl: null,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = page.dataset.csrf;
    return request;
  },
});
