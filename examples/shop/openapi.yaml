openapi: 3.1.0
info: {title: Tea shop, version: "1"}
paths:
  /teas:
    get:
      responses:
        "200":
          description: Every tea
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Tea"}}
  /teas/{id}:
    get:
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer}}
      responses:
        "200":
          description: One tea
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Tea"}
        "404": {description: No such tea}
  /orders:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [tea, quantity]
              properties:
                tea: {type: integer}
                quantity: {type: integer, minimum: 1, maximum: 50}
      responses:
        "201": {description: The order}
        "4XX": {description: Why it was refused}
  /orders/{id}:
    get:
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "200": {description: One order}
        "404": {description: No such order}
components:
  schemas:
    Tea:
      type: object
      required: [id, name, price]
      properties:
        id: {type: integer}
        name: {type: string}
        price: {type: number}
        stock: {type: integer}
