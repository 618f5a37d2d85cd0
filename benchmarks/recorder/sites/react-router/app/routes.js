import { index, route } from "@react-router/dev/routes";

export default [
  index("page.jsx", { id: "home" }),
  route(":section", "page.jsx", { id: "section" }),
  route(":section/:slug", "page.jsx", { id: "article" }),
];
