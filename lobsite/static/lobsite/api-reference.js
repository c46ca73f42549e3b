const reference = document.getElementById("reference");

// Without a validator, which Swagger UI would otherwise ask about the schema on its makers' server.
SwaggerUIBundle({ domNode: reference, url: reference.dataset.schema, validatorUrl: null });
