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
