import { pageAt } from "../../content.mjs";

export { Article as default } from "../../next-article";
export const getServerSideProps = ({ params }) => ({ props: { page: pageAt(`/shop/${params.slug}`) } });
