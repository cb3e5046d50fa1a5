<pdf2xml><page number="1" top="0" left="0" height="1188" width="918">
<fontspec id="0" size="27" family="Times"/><fontspec id="1" size="15" family="Courier"/>
<text top="90" left="108" width="200" height="25" font="0"><b>A title</b></text>
<text top="140" left="108" width="600" height="14" font="1">A line that is hy-</text>
<text top="158" left="108" width="300" height="14" font="1">phenated, <a href="http://a.test/">&amp; more</a></text>
<text top="190" left="120" width="90" height="14" font="1">• <i>An item</i></text>
</page></pdf2xml>
